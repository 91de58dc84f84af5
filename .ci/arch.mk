# Chooses the compiler for ARCH. Without ARCH, the build is for whatever CC compiles for.

arch_name = $(patsubst amd64,x86_64,$(patsubst aarch64,arm64,$1))

ifneq ($(filter-out $(call arch_name,$(shell uname -m)),$(call arch_name,$(ARCH))),)
ifneq ($(call arch_name,$(ARCH)),arm64)
$(error cannot cross-build for ARCH=$(ARCH): only arm64 is handled)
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
ifeq ($(filter x86_64 arm64,$(TARGET_ARCH_NAME)),)
$(error memacct supports x86-64 and arm64 only, not $(TARGET_ARCH_NAME))
endif
BPF_ARCH := $(TARGET_ARCH_NAME:x86_64=x86)
