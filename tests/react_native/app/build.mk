# Builds React Native's inspector, and installs Expo's middleware, in $(OUT). `make test-react-native` runs this.
#
# The npm packages are only unpacked: all their dependencies would be hundreds of megabytes that nothing here loads.

REACT_NATIVE := 0.89.1
EXPO_57 := 57.0.35
EXPO_59 := 59.0.5

COMMON := $(OUT)/react-native/ReactCommon
LIBRARIES := $(OUT)/conda
INCLUDES := $(LIBRARIES)/include $(addprefix $(COMMON)/,. jsi runtimeexecutor reactperflogger react/timing react/utils react/debug)
FLAGS := -std=c++20 -O0 -ffunction-sections $(addprefix -isystem ,$(INCLUDES)) \
	-DNDEBUG -DGLOG_USE_GLOG_EXPORT -DREACT_NATIVE_DEBUGGER_ENABLED=1 -DREACT_NATIVE_DEBUGGER_ENABLED_DEVONLY=1

# $(call unpack,PACKAGE,TARBALL,FOLDER)
define unpack
	rm -rf $(3) && mkdir -p $(3)
	cd $(OUT) && npm pack --silent $(1) && grep -F '  $(2)' $(CURDIR)/npm-packages.sha256 | sha256sum --check
	tar -xzf $(OUT)/$(2) -C $(3) --strip-components=1
	rm $(OUT)/$(2)
endef

.DELETE_ON_ERROR:
.PHONY: all
all: $(OUT)/app $(OUT)/expo-57/installed $(OUT)/expo-59/installed

$(LIBRARIES)/installed: conda-packages.txt
	@command -v micromamba >/dev/null || { echo 'micromamba is missing. It installs the C++ libraries that React Native needs: https://mamba.readthedocs.io' >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge --file $<
	touch $@

$(OUT)/react-native/installed: npm-packages.sha256
	$(call unpack,react-native@$(REACT_NATIVE),react-native-$(REACT_NATIVE).tgz,$(@D))
	touch $@

$(OUT)/expo-%/installed: expo-%/package.json expo-%/package-lock.json npm-packages.sha256
	$(call unpack,@expo/cli@$(EXPO_$*),expo-cli-$(EXPO_$*).tgz,$(@D)/cli)
	cp expo-$*/package.json expo-$*/package-lock.json $(@D)
	npm ci --prefix $(@D) --ignore-scripts
	touch $@

# One translation unit reads folly's headers once. For that, one header has to come first, and the second
# definition of objectCreate needs another name.
$(OUT)/inspector.o: $(LIBRARIES)/installed $(OUT)/react-native/installed
	@command -v $(CXX) >/dev/null || { echo '$(CXX) is missing. Install a C++20 compiler, such as g++ 12 or later' >&2; exit 1; }
	cd $(COMMON) && for source in react/performance/timeline/PerformanceEntry.h \
		jsinspector-modern/*.cpp jsinspector-modern/cdp/*.cpp jsinspector-modern/network/*.cpp jsinspector-modern/tracing/*.cpp \
		react/networking/*.cpp react/performance/timeline/*.cpp react/utils/Uuid.cpp \
		react/featureflags/ReactNativeFeatureFlags.cpp react/featureflags/ReactNativeFeatureFlagsAccessor.cpp \
		jsi/jsi/jsi.cpp jsi/jsi/JSIDynamic.cpp oscompat/OSCompatPosix.cpp reactperflogger/reactperflogger/ReactPerfettoLogger.cpp; \
	do \
		case $$source in */RuntimeTargetNetwork.cpp) echo '#define objectCreate createObject';; esac; \
		echo "#include <$$source>"; \
	done > $(OUT)/inspector.cpp
	$(CXX) $(FLAGS) -w -c $(OUT)/inspector.cpp -o $@

$(OUT)/app: app.cpp $(OUT)/inspector.o
	$(CXX) $(FLAGS) -Wall -Wextra -Wshadow -Werror $^ -o $@ -Wl,--gc-sections \
		-L$(LIBRARIES)/lib -Wl,-rpath,$(LIBRARIES)/lib -lfolly -lglog -lfmt -ldouble-conversion
