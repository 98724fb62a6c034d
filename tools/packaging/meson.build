# What is installed beside the programs and libraries.
root = meson.project_source_root()
data_dir = is_wheel ? get_option('datadir') / 'share' : get_option('datadir')

install_data(root / 'CHANGELOG.md', root / 'LICENSE', root / 'README.md', install_dir: data_dir / 'doc/smemwatch')
install_subdir(root / 'docs', install_dir: data_dir / 'doc/smemwatch')

if not is_wheel
  install_headers(root / 'include/smemwatch.h')
  import('pkgconfig').generate(
    model,
    name: 'smemwatch',
    description: 'What shared memory, carveout and occupancy a CUDA launch gets',
  )
  meson.add_install_script('refresh-loader', get_option('prefix') / preload_dir)
endif

if not has_command
  subdir_done()
endif

install_data('completion.bash', rename: 'smemwatch', install_dir: data_dir / 'bash-completion/completions')

# The command writes them from its own tables.
pages = {'smemwatch.1': [], 'libsmemwatch.7': ['libsmemwatch']}
foreach name : subcommands
  pages += {'smemwatch-' + name + '.1': [name]}
endforeach
foreach page, topic : meson.can_run_host_binaries() ? pages : {}
  custom_target(
    page,
    output: page,
    command: [command, '--man-page', topic],
    capture: true,
    install: true,
    install_dir: (is_wheel ? data_dir / 'man' : get_option('mandir')) / ('man' + page.split('.')[1]),
  )
endforeach

if carries_libraries
  carried = meson.current_build_dir() / 'carried'
  # libdw is only opened at run time, to name callers, and is carried if it is there.
  packages = ','.join(command_packages.keys() + ['libdw'])
  run_command(find_program('python3'), files('carry_libraries.py'), carried, packages, cc.cmd_array(),
              check: true)
  install_subdir(carried, strip_directory: true, install_dir: private_dir)
endif
