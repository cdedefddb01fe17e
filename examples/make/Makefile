# Builds each NAME.lua of JOBS into out/NAME. Where Tenon is installed elsewhere than
# in /usr or /usr/local, add its bin to PATH and its lib/pkgconfig to PKG_CONFIG_PATH.
JOBS = totals
CFLAGS ?= -O2

all: $(JOBS:%=out/%)

$(JOBS:%=out/%.c): out/%.c: %.lua
	tenon generate $< -o $@ --depfile out/$*.d

$(JOBS:%=out/%): out/%: out/%.c
	$(CC) $(CFLAGS) $(LDFLAGS) $< -o $@ $(shell pkg-config --cflags --libs tenon)

-include $(JOBS:%=out/%.d)
.PHONY: all
