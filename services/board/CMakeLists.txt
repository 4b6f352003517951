nightshift_program(nightshift-board service logs notify)
