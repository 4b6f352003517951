nightshift_program(nightshift-heartbeat notify)
