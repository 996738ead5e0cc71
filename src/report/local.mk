libcore_la_SOURCES += \
	src/report/json.c \
	src/report/json.h \
	src/report/json_report.c \
	src/report/occupancy.c \
	src/report/occupancy.h \
	src/report/op_reference.c \
	src/report/op_reference.h \
	src/report/packing.c \
	src/report/packing.h \
	src/report/page.c \
	src/report/page_source.h \
	src/report/report.h \
	src/report/shares.c \
	src/report/shares.h \
	src/report/speeds.c \
	src/report/speeds.h \
	src/report/stall.c \
	src/report/suggestions.c \
	src/report/summary.c \
	src/report/totals.c \
	src/report/trace.c

page_sources = \
	src/report/page/page.html \
	src/report/page/page.css \
	src/report/page/charts.js \
	src/report/page/dag.js \
	src/report/page/data.js \
	src/report/page/dom.js \
	src/report/page/gpus.js \
	src/report/page/main.js \
	src/report/page/overview.js \
	src/report/page/plot.js \
	src/report/page/timeline.js
EXTRA_DIST += $(page_sources) src/report/page/embed.awk
nodist_libcore_la_SOURCES = src/report/page_source.c
CLEANFILES += src/report/page_source.c

src/report/page_source.c: $(page_sources) src/report/page/embed.awk
	$(AM_V_GEN)$(MKDIR_P) src/report && \
	LC_ALL=C $(AWK) -v folder=$(srcdir)/src/report/page -f $(srcdir)/src/report/page/embed.awk \
		$(srcdir)/src/report/page/page.html >$@.new && mv $@.new $@
libcore_la_SOURCES += src/report/dot.c src/report/forecast.c src/report/forecast.h
