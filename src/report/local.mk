libcore_la_SOURCES += \
	src/report/json.c \
	src/report/json.h \
	src/report/json_report.c \
	src/report/op_reference.c \
	src/report/op_reference.h \
	src/report/report.h \
	src/report/shares.c \
	src/report/shares.h \
	src/report/summary.c
