# Compiles and links the program.

LIBRARIES := libbpf libdw libelf smartcols json-c sqlite3 libevent_core libevent_extra ncursesw zlib
USER_FLAGS = $(C_FLAGS) -Iuser -I. -isystem $(BUILD)/skel -isystem $(BUILD)/embedded \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
USER_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm

PORTABLE_SOURCES := $(wildcard user/packaging/portable/*.c)
SOURCES := $(filter-out $(PORTABLE_SOURCES),$(call find,user,%.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/memacct: $(OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/user/%.o: user/%.c | need-build $(SKELETONS)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

include user/output/html/rules.mk user/packaging/rules.mk
