libcore_la_SOURCES += src/keeper/keepers.c src/keeper/keepers.h src/keeper/protocol.h

keeperdir = $(pkglibdir)
keeper_PROGRAMS = src/keeper/exec-keeper
src_keeper_exec_keeper_SOURCES = src/keeper/main.c
src_keeper_exec_keeper_LDADD =
EXTRA_heddle_DEPENDENCIES = $(keeper_PROGRAMS)
