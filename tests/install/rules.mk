# make run-bare   `sudo make run` in a new Debian system      SUITE=trixie   MIRROR=URL   KEEP=DIR
# make test-bare  the same, and then `sudo make test`

.PHONY: run-bare test-bare

run-bare test-bare: %-bare:
	$(Q)$(PACKAGES) install bare
	$(Q)MIRROR='$(MIRROR)' SUITE='$(SUITE)' KEEP='$(KEEP)' tests/install/bare $* \
		$(foreach name,ONLY GUESTS WERROR,$(if $($(name)),$(name)='$($(name))'))
