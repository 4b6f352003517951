nightshift_program(nightshift-bus bus)
