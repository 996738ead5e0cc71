# A Check suite tests/test_x.c goes into check_PROGRAMS and TESTS, and a script into TESTS and
# EXTRA_DIST. tests/support/ has what they share.

check_PROGRAMS += tests/test_topology tests/test_allowance tests/show_claim
TESTS += tests/test_topology tests/test_allowance tests/binding.sh
EXTRA_DIST += tests/binding.sh
