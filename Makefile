BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell PATH="$$PATH:/usr/sbin" command -v bpftool),bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
Q = $(if $(filter 1,$(V)),,@)

LIBRARIES := libbpf libelf smartcols json-c
WARNINGS := -Wall -Wextra -Werror
USER_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Iuser -I. -isystem $(BUILD)/skel \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
USER_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -D__TARGET_ARCH_x86 -I.

SOURCES := $(wildcard user/*/*.c user/*/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/skel/%.skel.h,$(wildcard bpf/*.bpf.c))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(BUILD)/memacct

$(BUILD)/memacct: $(OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/user/%.o: user/%.c | $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/skel/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(Q)mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf >$@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/bpf/*.d)
