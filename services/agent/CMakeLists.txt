nightshift_program(nightshift-agent service budget preset slot receipt source logs http)
