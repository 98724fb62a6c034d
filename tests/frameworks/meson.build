# Linked against the stand-in's name; on a GPU the loader finds the real CUPTI.
shared_module(
  'counter',
  'counter.c',
  c_args: program_args,
  link_args: ['-L' + standin_dir, '-l:libcupti.so.13'],
  link_depends: standin_cupti,
)
