# make            build build/memacct; installs nothing
# make ARCH=arm64 cross-build build/arm64/memacct (see docs/arm64.md)
# sudo make run   install what building needs, build, and print the report (ARGS=... for options)
# sudo make test  install what testing needs, and run every test (see tests/rules.mk)
# make lint       check formatting and run the linters (see tests/lint/rules.mk)
# make install, uninstall, deb, portable   (see user/packaging/rules.mk)

include user/packaging/arch.mk

BUILD ?= build
CLANG ?= clang
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
Q = $(if $(filter 1,$(V)),,@)

# WERROR=1 is for CI. A warning that a newer compiler adds must not stop a user's build.
WARNINGS = -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror)
C_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS)

# $(call find,FOLDERS,PATTERNS): the matching files at any depth.
find = $(sort $(foreach path,$(wildcard $(addsuffix /*,$1)), \
	$(call find,$(path),$2) $(filter $2,$(path))))

PACKAGES = CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' \
	$(if $(filter file,$(origin BPFTOOL)),,BPFTOOL='$(BPFTOOL)') user/packaging/packages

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
	$(Q)$(PACKAGES) install run >/dev/null 2>&1 || true # memacct names these when it needs them
	+$(Q)$(call build,all)
	$(Q)$(BUILD)/memacct $(ARGS)

need-build:
	$(Q)$(PACKAGES) check build

clean:
	rm -rf $(BUILD)

include bpf/rules.mk user/rules.mk tests/rules.mk tests/stress/rules.mk
include tests/install/rules.mk tests/lint/rules.mk
-include $(call find,$(filter-out %/zfs,$(wildcard $(BUILD)/*)),%.d)
