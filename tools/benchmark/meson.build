executable('launches', 'launches.c', kwargs: driver_program)
