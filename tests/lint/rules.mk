# make lint     every check on every file; FILES='a.c b.py' narrows it
# make format   rewrite the C files in the project's format

FILES ?= $(call find,bpf user vmlinux tests,%.c %.cc %.h %.js %.py %.sh %.bash) $(SCRIPTS)
SCRIPTS = $(shell grep -rlIE '^\#!/bin/(ba|busybox )?sh' .ci bpf user tests)
C_FILES = $(filter %.c %.cc %.h,$(FILES))
SHELL_FILES = $(sort $(filter %.sh %.bash $(SCRIPTS),$(FILES)))
JS_FILES = $(filter %.js,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(strip $(foreach path,$(PYTHON_FILES), \
	$(if $(filter test_%,$(notdir $(path))),,$(path))))
# Between them they include every architecture's own header. User space builds all of its own.
ARCH_BPF_SOURCES := bpf/trace.bpf.c bpf/user_leaks.bpf.c

.PHONY: lint format lint-includes lint-format lint-shell lint-python lint-js

lint:
	$(Q)$(PACKAGES) check build unit lint
	+$(Q)$(call build,--keep-going --output-sync lint-includes lint-format lint-shell \
		lint-python lint-js \
		$(addprefix tidy/,$(filter %.c %.cc,$(FILES))) \
		$(addprefix tidy-other-arch/,$(filter $(ARCH_BPF_SOURCES),$(FILES))))

format:
	$(Q)clang-format -i $(C_FILES)

lint-includes:
	$(Q)$(PYTHON) -B tests/lint/includes.py

lint-format:
	$(Q)$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES),:)

lint-shell:
	$(Q)$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES),:)

lint-python:
	$(Q)$(if $(PYTHON_FILES),$(PYTHON) -m flake8 $(PYTHON_FILES),:)
	$(Q)$(if $(TYPED_FILES),$(PYTHON) -m mypy --strict --cache-dir=$(BUILD)/mypy $(TYPED_FILES),:)

# A node that is not Debian's own must be told where Debian keeps eslint's modules.
ESLINT = NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config tests/lint/eslintrc.json \
	--format unix
TSC = tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2020 \
	--typeRoots tests/lint

lint-js:
	$(Q)$(if $(JS_FILES),$(ESLINT) $(JS_FILES),:)
	$(Q)$(if $(JS_FILES),$(TSC) $(JS_FILES),:)

# Without carets clang does not print its count of the warnings that it hid in system headers.
TIDY = clang-tidy --quiet $< -- -fno-caret-diagnostics

tidy/%: WERROR := 1
tidy-other-arch/%: WERROR := 1

tidy/%.cc: %.cc
	$(Q)$(TIDY) -std=c++17 $(WARNINGS)

tidy/bpf/%: bpf/%
	$(Q)$(TIDY) $(BPF_FLAGS)

tidy-other-arch/%: BPF_ARCH := $(filter-out $(BPF_ARCH),x86 arm64)
tidy-other-arch/%: %
	$(Q)$(TIDY) $(BPF_FLAGS)

# Kbuild's own flags are gcc's. Where apt has no headers, there is nothing to check it against.
tidy/tests/live/module/%: tests/live/module/%
	$(Q)headers=$$(tests/guest/build-module 6.1) || exit $$(($$? != 77)); \
	common=$${headers%-amd64}-common; \
	$(TIDY) -std=gnu11 -nostdinc -D__KERNEL__ -DMODULE -DKBUILD_MODNAME='"$(basename $*)"' \
		-DCC_USING_FENTRY $(addprefix -isystem ,$$common/arch/x86/include \
		$$headers/arch/x86/include/generated $$common/include $$headers/include \
		$$common/arch/x86/include/uapi $$headers/arch/x86/include/generated/uapi \
		$$common/include/uapi $$headers/include/generated/uapi) \
		-include linux/kconfig.h -include linux/compiler_types.h

tidy/%: % | $(SKELETONS)
	$(Q)$(TIDY) $(UNIT_FLAGS)
