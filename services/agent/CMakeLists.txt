nightshift_program(nightshift-agent service budget preset slot receipt logs http)
