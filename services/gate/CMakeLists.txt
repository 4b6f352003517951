nightshift_program(nightshift-gate service check checkout slot receipt github git logs source)
