nightshift_program(nightshift-board service logs notify fault decision)
