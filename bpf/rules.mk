# Compiles each BPF program, and wraps it in the skeleton header that user space includes.

BPFTOOL ?= $(shell bpf/find-bpftool)
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(BPF_ARCH) -I.

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/skel/%.skel.h)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c | need-build
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/skel/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(Q)mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf >$@
