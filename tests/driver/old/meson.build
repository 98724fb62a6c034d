shared_library(
  'cuda',
  standin_sources,
  c_args: standin_args + ['-DOLD_DRIVER'],
  link_args: standin_link_args,
  dependencies: system_libraries,
  soversion: '1',
)
