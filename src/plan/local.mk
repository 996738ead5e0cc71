libcore_la_SOURCES += \
	src/plan/cluster.h \
	src/plan/commands.h \
	src/plan/fit.c \
	src/plan/frontier.c \
	src/plan/holdings.c \
	src/plan/issue.c \
	src/plan/placement.c \
	src/plan/planner.c \
	src/plan/planner.h \
	src/plan/predictor.c \
	src/plan/predictor.h \
	src/plan/queue.c \
	src/plan/queue.h \
	src/plan/state.h \
	src/plan/survey.c
