project(
  'smemwatch',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSMW_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wno-sign-conversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

subdir('src')

preload = shared_library(
  'smemwatch',
  preload_sources,
  include_directories: sources_dir,
  c_args: demangler_args,
  link_with: core,
  dependencies: [demangler, dependency('threads'), cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + exports_map,
    '-Wl,--exclude-libs,ALL',
    # Bound at load, so that no hook needs the loader's lock; and never unloaded.
    '-Wl,-z,now,-z,nodelete',
  ],
  link_depends: exports_map,
  install: true,
)

if get_option('tests')
  subdir('tests')
  subdir('tools/benchmark')
endif
