assert(get_option('toolkit_include') != '', 'the tests need -Dtoolkit_include; tools/test sets it')
toolkit_args = ['-isystem', get_option('toolkit_include')]
system_libraries = [dependency('threads'), cc.find_library('dl', required: false)]

subdir('driver')
subdir('programs')
subdir('frameworks')
subdir('unit')
