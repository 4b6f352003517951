# Writes the file FROM to TO as a list of C character constants that ends with a NUL.
file(READ ${FROM} hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
file(WRITE ${TO} "${characters}0\n")
