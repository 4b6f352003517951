nightshift_program(nightshift-forge service github receipt)
