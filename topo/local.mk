libcore_la_SOURCES += \
	topo/allowance.c \
	topo/allowance.h \
	topo/claim.c \
	topo/cpus.h \
	topo/host.h \
	topo/launcher.c \
	topo/launcher.h \
	topo/machine.c \
	topo/machine.h \
	topo/share.c \
	topo/share_cores.c \
	topo/share_gpus.c \
	topo/split.c \
	topo/split.h \
	topo/system_file.c \
	topo/system_file.h
