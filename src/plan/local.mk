libcore_la_SOURCES += \
	src/plan/blueprint.c \
	src/plan/blueprint.h \
	src/plan/budget.c \
	src/plan/calibration.c \
	src/plan/calibration.h \
	src/plan/cluster.h \
	src/plan/commands.h \
	src/plan/cost.h \
	src/plan/frontier.c \
	src/plan/holdings.c \
	src/plan/issue.c \
	src/plan/model.c \
	src/plan/model.h \
	src/plan/placement.c \
	src/plan/planner.c \
	src/plan/planner.h \
	src/plan/predictor.c \
	src/plan/predictor.h \
	src/plan/queue.c \
	src/plan/queue.h \
	src/plan/recovery.c \
	src/plan/recovery.h \
	src/plan/sequence.c \
	src/plan/sequence.h \
	src/plan/setup.c \
	src/plan/setup.h \
	src/plan/simulate.c \
	src/plan/simulate.h \
	src/plan/simulated_cost.c \
	src/plan/simulated_intake.c \
	src/plan/simulation.h \
	src/plan/state.h \
	src/plan/survey.c \
	src/plan/timeline.c \
	src/plan/timeline.h
libcore_la_SOURCES += src/plan/rehearsal.c
libcore_la_SOURCES += src/plan/glance.c src/plan/glance.h
