# Chooses the compiler for ARCH. Without ARCH, the build is for whatever CC compiles for.

arch_name = $(patsubst amd64,x86_64,$(patsubst aarch64,arm64,$1))

ifneq ($(filter-out $(call arch_name,$(shell uname -m)),$(call arch_name,$(ARCH))),)
ifneq ($(call arch_name,$(ARCH)),arm64)
$(error ARCH cross-builds for arm64 only: for $(ARCH), set CC and PKG_CONFIG instead)
endif
BUILD ?= build/arm64
ifndef SYSROOT
SYSROOT := $(shell tests/guest/sysroot)
endif
ifeq ($(SYSROOT),)
$(error name a folder with arm64 libraries: SYSROOT=DIR, or SYSROOT=/ if they are installed)
endif
CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)
PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	pkg-config
endif

# Before the compiler is installed, this machine's own.
TARGET_ARCH_NAME := $(call arch_name,$(or $(ARCH), \
	$(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))))
# Other architectures have only --source proc, and never load these programs.
BPF_ARCH := $(if $(filter arm64,$(TARGET_ARCH_NAME)),arm64,x86)
