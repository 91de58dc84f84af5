# make test-bare  the README's two commands in a new Debian system (see tests/install/bare)

.PHONY: test-bare

test-bare:
	$(Q)$(PACKAGES) install bare
	$(Q)MIRROR='$(MIRROR)' SUITE='$(SUITE)' tests/install/bare \
		$(if $(ONLY),ONLY='$(ONLY)') $(if $(GUESTS),GUESTS='$(GUESTS)')
