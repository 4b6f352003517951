nightshift_program(nightshift-gate service check slot receipt github git logs source)
