# make install    copy the program, its manual, completions and unit (PREFIX, DESTDIR)
# make uninstall  remove them again
# make deb        build/memacct_VERSION_ARCH.deb
# make portable   build/portable/memacct, which needs only libc and libsmartcols
# make image      build/memacct-image.tar, an OCI image of that (IMAGE names it)

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
UNITDIR ?= $(PREFIX)/lib/systemd/system
INSTALL ?= install
STRIP ?= $(shell $(CC) -print-prog-name=strip)

VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"$$/\1/p' user/cli/help.c)

# Debian has no static libsmartcols, and every system with util-linux has the shared one.
STATIC_LIBS = -liberty $(filter-out -lm -ldl -lpthread -pthread -lrt, \
	$(shell $(PKG_CONFIG) --static --libs $(filter-out smartcols,$(LIBRARIES))))

.PHONY: install installables uninstall deb portable portable-program image image-archive

IMAGE ?= localhost/memacct:$(VERSION)
# For top, and for names that are not ASCII.
IMAGE_FILES = $(wildcard /usr/lib/locale/C.utf8 $(foreach folder,/lib /usr/share, \
	$(addprefix $(folder)/terminfo/,x/xterm x/xterm-256color)))

install:
	$(Q)$(PACKAGES) check build manual
	+$(Q)$(call build,installables)
	$(Q)$(INSTALL) -Dm755 $(BUILD)/memacct "$(DESTDIR)$(SBINDIR)/memacct"
	$(Q)$(INSTALL) -Dm644 $(BUILD)/memacct.8 "$(DESTDIR)$(MANDIR)/man8/memacct.8"
	$(Q)$(INSTALL) -Dm644 user/packaging/completion.bash "$(DESTDIR)$(BASHDIR)/memacct"
	$(Q)$(INSTALL) -Dm644 user/packaging/completion.zsh "$(DESTDIR)$(ZSHDIR)/_memacct"
	$(Q)sed 's|@SBINDIR@|$(SBINDIR)|' user/packaging/memacct.service.in | \
		$(INSTALL) -Dm644 /dev/stdin "$(DESTDIR)$(UNITDIR)/memacct.service"

uninstall:
	$(Q)rm -f "$(DESTDIR)$(SBINDIR)/memacct" "$(DESTDIR)$(MANDIR)/man8/memacct.8" \
		"$(DESTDIR)$(BASHDIR)/memacct" "$(DESTDIR)$(ZSHDIR)/_memacct" \
		"$(DESTDIR)$(UNITDIR)/memacct.service"

installables: $(BUILD)/memacct $(BUILD)/memacct.8
	@:

$(BUILD)/memacct.8: docs/memacct.8.scd
	$(Q)mkdir -p $(@D)
	$(Q)scdoc <$< >$@

DEB_FLAGS = DEB_BUILD_MAINT_OPTIONS=hardening=+all \
	dpkg-architecture -f -t "$$($(CC) -dumpmachine)" -c dpkg-buildflags --export=sh

# Objects do not record their flags, so the hardened ones have a folder of their own.
deb:
	$(Q)$(PACKAGES) check build manual deb
	$(Q)rm -rf $(BUILD)/deb
	+$(Q)umask 022; flags=$$($(DEB_FLAGS)) && eval "$$flags" && \
		$(MAKE) --no-print-directory install BUILD=$(BUILD)/hardened DESTDIR=$(BUILD)/deb/debian/memacct \
		PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	$(Q)CC='$(CC)' STRIP='$(STRIP)' user/packaging/deb/build $(VERSION) $(BUILD)/deb $(BUILD); \
		status=$$?; $(RETURN_BUILD); exit $$status

portable:
	$(Q)$(PACKAGES) check build portable
	+$(Q)$(call build,portable-program)

portable-program: $(BUILD)/portable/memacct
	@:

$(BUILD)/portable/memacct: $(OBJECTS) $(PORTABLE_SOURCES:%.c=$(BUILD)/%.o)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -s -static-libgcc -o $@ $^ \
		-Wl,-Bstatic $(STATIC_LIBS) -Wl,-Bdynamic $(shell $(PKG_CONFIG) --libs smartcols) -lm

image:
	$(Q)$(PACKAGES) check build portable image
	+$(Q)$(call build,image-archive)

image-archive: $(BUILD)/portable/memacct
	$(Q)user/packaging/image/build $(IMAGE) $(BUILD)/memacct-image.tar $< $(IMAGE_FILES)
