# A Check suite tests/test_x.c goes into check_PROGRAMS and TESTS, and a script into TESTS and
# EXTRA_DIST. tests/support/ has what they share.
