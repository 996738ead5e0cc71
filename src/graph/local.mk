libcore_la_SOURCES += \
	src/graph/attribute.c \
	src/graph/attribute.h \
	src/graph/check.c \
	src/graph/check.h \
	src/graph/endpoint.c \
	src/graph/endpoint.h \
	src/graph/graph.c \
	src/graph/graph.h \
	src/graph/order.c \
	src/graph/order.h \
	src/graph/spread.c \
	src/graph/spread.h
