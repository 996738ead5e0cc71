# A Check suite tests/test_x.c goes into check_PROGRAMS and TESTS, and a script into TESTS and
# EXTRA_DIST. tests/support/ has what they share.

check_PROGRAMS += tests/test_topology tests/test_allowance tests/show_claim
TESTS += tests/test_topology tests/test_allowance tests/binding.sh
EXTRA_DIST += tests/binding.sh

check_PROGRAMS += tests/test_ops
TESTS += tests/test_ops
tests_test_ops_SOURCES = \
	tests/test_ops.c \
	tests/ops/elementwise.c \
	tests/ops/generators.c \
	tests/ops/harness.c \
	tests/ops/harness.h \
	tests/ops/products.c \
	tests/ops/solvers.c

check_PROGRAMS += tests/test_api tests/test_predictor tests/test_planner
tests_test_planner_SOURCES = tests/test_planner.c tests/model_cluster.c tests/model_cluster.h
TESTS += tests/test_api tests/test_predictor tests/test_planner \
	tests/command.sh tests/ranks.sh tests/real_data.sh
EXTRA_DIST += tests/command.sh tests/ranks.sh tests/real_data.sh
