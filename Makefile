# make            build build/memacct; installs nothing
# make ARCH=arm64 cross-build build/arm64/memacct (see docs/arm64.md)
# sudo make run   install what building needs, build, and print the report (ARGS=... for options)
# sudo make test  install what testing needs, and run every test (see tests/rules.mk)
# make lint       check formatting and run the linters (see .ci/lint.mk)
# make install, uninstall, deb, portable   (see .dist/rules.mk)

include .ci/arch.mk

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(shell .ci/find-bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
Q = $(if $(filter 1,$(V)),,@)

LIBRARIES := libbpf libelf smartcols json-c sqlite3 libevent_core libevent_extra ncursesw zlib
WARNINGS := -Wall -Wextra -Werror
C_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS)
USER_FLAGS = $(C_FLAGS) -Iuser -I. -isystem $(BUILD)/skel -isystem $(BUILD)/embedded \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
USER_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(BPF_ARCH) -I.

# $(call find,FOLDERS,PATTERNS): the matching files at any depth.
find = $(sort $(foreach path,$(wildcard $(addsuffix /*,$1)), \
	$(call find,$(path),$2) $(filter $2,$(path))))

SOURCES := $(call find,user,%.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/skel/%.skel.h)

PACKAGES = CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' \
	$(if $(filter file,$(origin BPFTOOL)),,BPFTOOL='$(BPFTOOL)') .ci/packages

# Builds in a second make: after packages have been installed, and on every core unless told -j.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# After sudo, a plain `make` must still be able to write to the build folder.
RETURN_BUILD = if [ -n "$$SUDO_UID" ] && [ -d $(BUILD) ] && [ "$$(stat -c %u .)" = "$$SUDO_UID" ]; \
	then chown -hR "$$SUDO_UID:$$SUDO_GID" $(BUILD); fi

# $(call build,TARGETS)
build = $(MAKE) $(PARALLEL) $1; status=$$?; $(RETURN_BUILD); exit $$status

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all run clean need-build

all: $(BUILD)/memacct
	@:

run:
	$(Q)$(PACKAGES) install build
	+$(Q)$(call build,all)
	$(Q)$(BUILD)/memacct $(ARGS)

need-build:
	$(Q)$(PACKAGES) check build

$(BUILD)/memacct: $(OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/user/%.o: user/%.c | need-build $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c | need-build
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/skel/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(Q)mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(BUILD)/embedded/%.h: user/output/html/% .ci/embed
	$(Q)mkdir -p $(@D)
	$(Q).ci/embed $< >$@

$(BUILD)/user/output/html/page.o $(BUILD)/sanitized/user/output/html/page.o \
tidy/user/output/html/page.c: $(BUILD)/embedded/page.css.h $(BUILD)/embedded/page.js.h

$(BUILD)/user/output/html/flame.o $(BUILD)/sanitized/user/output/html/flame.o \
tidy/user/output/html/flame.c: $(BUILD)/embedded/flame.js.h

clean:
	rm -rf $(BUILD)

include tests/rules.mk tests/stress/rules.mk .ci/lint.mk .dist/rules.mk
-include $(call find,$(BUILD),%.d)
