# make fuzz   each target under libFuzzer    ONLY=report   FUZZ_SECONDS=600

FUZZ_SECONDS ?= 60

# One program holds all targets. tests/unit/test_fuzz_targets.c runs them too, without libFuzzer.
FUZZ_SOURCES := $(filter-out %/libfuzzer.c,$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/%.o, \
	tests/fuzz/libfuzzer.c $(FUZZ_SOURCES) $(filter-out %/main.c,$(SOURCES)))
# No made-up host name may reach a name server.
FUZZ_LDFLAGS := -Wl,--wrap=getaddrinfo

.PHONY: fuzz

fuzz:
	$(Q)$(PACKAGES) check build unit fuzz
	+$(Q)$(call build,$(BUILD)/fuzz/fuzzer)
	$(Q)tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

# The ordinary object comes first for the generated headers that it depends on.
$(BUILD)/fuzz/user/%.o: user/%.c | $(BUILD)/user/%.o
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(USER_FLAGS) $(CPPFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MD -MP -c -o $@ $<

# The targets' own branches are not worth exploring.
$(BUILD)/fuzz/tests/%.o: tests/%.c
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(UNIT_FLAGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(BUILD)/fuzz/fuzzer: $(FUZZ_OBJECTS)
	$(Q)$(CLANG) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $(FUZZ_LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/sanitized/shared.a: $(FUZZ_SOURCES:%.c=$(BUILD)/sanitized/%.o)
$(BUILD)/sanitized/tests/unit/test_fuzz_targets: override LDFLAGS += $(FUZZ_LDFLAGS)
