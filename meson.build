project(
  'smemwatch',
  'c',
  version: '0.1.0',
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

# Lets the path of a repeated launch be inlined across files. In one partition, because the
# assembly in hook/ refers to C functions.
lto_args = ['-flto', '-flto-partition=one']
if get_option('optimization') == '0' or cc.get_id() != 'gcc' or not cc.has_multi_link_arguments(lto_args)
  lto_args = []
endif

preload = shared_library(
  'smemwatch',
  preload_sources,
  include_directories: sources_dir,
  c_args: demangler_args + (lto_args == [] ? [] : ['-flto']) + cc.get_supported_arguments('-mprfchw'),
  link_with: core,
  dependencies: [demangler, dependency('threads'), cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: lto_args + [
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
