# make test-unit   no root needed      ONLY=text      keep the tests whose name holds a word
# make test-live   on this kernel      GUESTS=6.1     choose among tests/guest/machines.py
# make test-guest  in QEMU
# make test        these three and test-stress, after installing what they need
# make test-arm64  every test in the arm64 guests, where test-guest runs a sample
# make test-kernels  every general test on each kernel from 5.10 to the newest, and real-time ones
# make test-idle   what needs options that Debian's kernels lack, on a kernel that it first builds
# make test-zfs   ZFS's ARC, in a guest for which it first builds Debian's zfs-dkms
# make test-kubernetes  the manifests against kube-apiserver, and in a guest under a kubelet
# make bench       memacct beside its peers

PYTHON ?= /usr/bin/python3
RUN_PYTHON = MEMACCT_BUILD=$(abspath $(BUILD)) $(PYTHON) -B
RUN_TESTS = $(RUN_PYTHON) -m tests.run $(addprefix --only=,$(ONLY)) $(addprefix --guest=,$(GUESTS))

# Each tests/unit/**/test_*.c is a program. It links against the rest of tests/unit/ and user/.
UNIT_SOURCES := $(call find,tests/unit,%.c)
UNIT_MAINS := $(foreach path,$(UNIT_SOURCES),$(if $(filter test_%,$(notdir $(path))),$(path)))
UNIT_PROGRAMS := $(UNIT_MAINS:%.c=$(BUILD)/sanitized/%)
UNIT_SHARED := $(filter-out $(UNIT_MAINS) %/main.c,$(UNIT_SOURCES) $(SOURCES))
UNIT_FLAGS = $(USER_FLAGS) -Itests/unit -DMADE_UP_MACHINES \
	-DFIXTURES='"$(CURDIR)/tests/unit/fixtures"' \
	$(shell $(PKG_CONFIG) --cflags cmocka)
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# These run a second time, on made-up arm64 machines. Only what knows the architecture is rebuilt.
ARM64_UNIT_PROGRAMS := $(patsubst %,$(BUILD)/sanitized-arm64/tests/unit/account/test_%, \
	distributions proof random_machines spaces sweep threads)
ARM64_UNIT_SHARED := $(shell grep -lE 'machine/arch.h|madeup_entries.h' $(UNIT_SHARED))

# This runs under ThreadSanitizer too, which cannot be combined with the other sanitizers.
THREADS_UNIT_PROGRAM := $(BUILD)/sanitized-threads/tests/unit/account/test_threads
THREADS_UNIT_SHARED := $(filter tests/unit/testing.c tests/unit/account/madeup% \
	$(addsuffix /%,$(addprefix user/,account base machine model survey)),$(UNIT_SHARED))
# No warnings, which the other builds give: gcc has one about a fence against BPF programs.
$(BUILD)/sanitized-threads/%: SANITIZE := -O1 -g -fsanitize=thread -w

WORKLOAD_SOURCES := $(wildcard tests/live/workload/*.c)

.PHONY: test test-unit test-live test-guest bench unit-programs live-programs guest-programs need-unit

test:
	$(Q)$(PACKAGES) install build run portable unit live guest stress
	+$(Q)$(call build,unit-programs live-programs portable-program)
	$(Q)$(RUN_TESTS) unit live guest stress

test-unit:
	+$(Q)$(call build,unit-programs)
	$(Q)$(RUN_TESTS) unit

test-live test-guest: test-%:
	$(Q)$(PACKAGES) check portable live $*
	+$(Q)$(call build,live-programs portable-program)
	$(Q)$(RUN_TESTS) $*

.PHONY: test-arm64
test-arm64:
	$(Q)$(PACKAGES) check live guest
	$(Q)$(RUN_TESTS) guest $(addprefix --guest=arm64-,6.12 6.1 systemd 16k 52bit nolva)

.PHONY: test-kernels
test-kernels:
	+$(Q)$(MAKE) --no-print-directory test-guest GUESTS='$(or $(GUESTS),5.10 6.1 6.1-rt 6.12 6.18 newest newest-rt)'

.PHONY: test-idle
test-idle: $(BUILD)/idle-kernel
	+$(Q)$(MAKE) --no-print-directory test-guest GUESTS=idle

$(BUILD)/idle-kernel: tests/guest/idle.config
	$(Q)$(PACKAGES) install kernel
	$(Q)tests/guest/build-kernel $< $@

.PHONY: test-zfs
test-zfs: $(BUILD)/zfs/modules
	+$(Q)$(MAKE) --no-print-directory test-guest GUESTS=zfs

$(BUILD)/zfs/modules:
	$(Q)$(PACKAGES) install guest kernel
	$(Q)tests/guest/build-zfs $(@D)

.PHONY: test-kubernetes
test-kubernetes:
	$(Q)$(PACKAGES) install build portable live guest
	+$(Q)$(call build,live-programs portable-program)
	$(Q)$(RUN_TESTS) guest cluster --guest=kubernetes

bench:
	$(Q)$(PACKAGES) install build run guest bench
	+$(Q)$(call build,live-programs)
	$(Q)$(RUN_PYTHON) -m tests.bench $(ONLY)

unit-programs: $(UNIT_PROGRAMS) $(ARM64_UNIT_PROGRAMS) $(THREADS_UNIT_PROGRAM)
	@:

live-programs: $(BUILD)/memacct $(BUILD)/workload $(BUILD)/faulter $(BUILD)/absent-paths \
		$(BUILD)/stepper
	@:

guest-programs:
	+$(Q)$(call build,live-programs)

need-unit:
	$(Q)$(PACKAGES) check build unit

$(BUILD)/sanitized/%.o: %.c | need-unit $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(UNIT_FLAGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

# Appending, because replacing would confuse two files of one name in different folders.
$(BUILD)/sanitized/shared.a: $(UNIT_SHARED:%.c=$(BUILD)/sanitized/%.o)
	$(Q)rm -f $@
	$(Q)$(AR) qcs $@ $^

LINK_UNIT = $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(USER_LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

$(UNIT_PROGRAMS): %: %.o $(BUILD)/sanitized/shared.a
	$(Q)$(LINK_UNIT)

$(BUILD)/sanitized-arm64/%.o: %.c | need-unit $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(UNIT_FLAGS) -DMADE_UP_ARM64 $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(ARM64_UNIT_PROGRAMS): %: %.o $(ARM64_UNIT_SHARED:%.c=$(BUILD)/sanitized-arm64/%.o) \
		$(BUILD)/sanitized/shared.a
	$(Q)$(LINK_UNIT)

$(BUILD)/sanitized-threads/%.o: %.c | need-unit $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(UNIT_FLAGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(THREADS_UNIT_PROGRAM): %: %.o $(THREADS_UNIT_SHARED:%.c=$(BUILD)/sanitized-threads/%.o)
	$(Q)$(LINK_UNIT)

$(BUILD)/tests/live/%.o: tests/live/%.c | need-build
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Static, so that its pages are shared with no process that comes and goes during a test.
$(BUILD)/workload: $(WORKLOAD_SOURCES:%.c=$(BUILD)/%.o)
	$(Q)$(CC) $(CFLAGS) -static -pthread -o $@ $^

# Its functions must show in user stacks: position independent, with real calls and no frame pointers.
$(BUILD)/faulter: tests/live/faulter.c | need-build
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) -O0 -fno-builtin -fomit-frame-pointer -fPIE -pie -pthread -o $@ $<

$(BUILD)/stepper: $(BUILD)/tests/live/stepper.o
	$(Q)$(CC) $(CFLAGS) -static -o $@ $^

$(BUILD)/tests/live/absent_paths.o: CPPFLAGS += $(USER_FLAGS)
$(BUILD)/absent-paths: $(BUILD)/tests/live/absent_paths.o $(filter-out %/main.o,$(OBJECTS))
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

include tests/fuzz/rules.mk
