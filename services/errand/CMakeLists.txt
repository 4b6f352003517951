nightshift_program(nightshift-errand http process)
