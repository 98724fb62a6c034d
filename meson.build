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

fs = import('fs')
system_libraries = [dependency('threads'), cc.find_library('dl', required: false)]

subdir('src')
subdir('tools/smemwatch')

# In a wheel, only the data folder keeps its place beside the scripts.
is_wheel = get_option('wheel')
private_dir = (is_wheel ? get_option('datadir') / 'lib' : get_option('libdir')) / 'smemwatch'
preload_dir = is_wheel ? private_dir : get_option('libdir')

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
  dependencies: [demangler, system_libraries],
  gnu_symbol_visibility: 'hidden',
  link_args: lto_args + [
    '-Wl,--version-script=' + exports_map,
    '-Wl,--exclude-libs,ALL',
    # Bound at load, so that no hook needs the loader's lock; and never unloaded.
    '-Wl,-z,now,-z,nodelete',
  ],
  link_depends: exports_map,
  install: true,
  install_dir: preload_dir,
)

public_dir = include_directories('include')
model = both_libraries(
  'smemwatch-model',
  model_sources + files('src/api/smemwatch.c'),
  include_directories: [sources_dir, public_dir],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: not is_wheel,
)

if has_command
  # Relative to the command, so that a prefix can be moved.
  up = []
  foreach part : get_option('bindir').split('/')
    up += '..'
  endforeach
  from_command = '/'.join(up) / (is_wheel ? 'lib/smemwatch' : preload_dir)
  command = executable(
    'smemwatch',
    command_sources,
    include_directories: command_dirs,
    c_args: '-DPRELOAD_FOLDER="@0@"'.format(from_command),
    link_with: [command_parts, core],
    dependencies: command_libraries,
    install: true,
    # Where a package puts the libraries that it carries.
    install_rpath: '$ORIGIN/../lib/smemwatch',
  )
endif

if get_option('tests')
  subdir('tests')
  subdir('tools/benchmark')
endif
