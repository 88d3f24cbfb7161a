// How a shared library offers its plugins. A plugin is a class that derives from one of the interfaces, has a
// `static Declaration declare()` and is constructed from `const Arguments&`.
//
//   FILTERBENCH_LIBRARY(filterbench::plugin<MyFilter>(), filterbench::plugin<MyMeasure>())
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "filterbench/parameters.hpp"

namespace filterbench {

/// Raised with every change to a type that crosses the boundary.
inline constexpr int sdk_version = 2;

class GainMeasure;
class Smoother;

template <class Interface>
using Factory = std::unique_ptr<Interface> (*)(const Arguments&);

/// A class is of the first kind that it derives from.
struct Plugin {
  Declaration declaration;
  std::variant<Factory<System>, Factory<Smoother>, Factory<Filter>, Factory<Gain>, Factory<Measure>,
               Factory<GainMeasure>, Factory<Controller>, Factory<Problem>>
      factory;
};

namespace detail {

template <class Class, class Interface, class... Others>
auto factory_of(std::variant<Factory<Interface>, Factory<Others>...>* /*candidates*/) {
  if constexpr (std::is_convertible_v<Class*, Interface*>) {
    return +[](const Arguments& arguments) -> std::unique_ptr<Interface> {
      return std::make_unique<Class>(arguments);
    };
  } else {
    static_assert(sizeof...(Others) > 0, "a plugin must derive from one of the SDK's interfaces");
    return factory_of<Class>(static_cast<std::variant<Factory<Others>...>*>(nullptr));
  }
}

}  // namespace detail

template <class Class>
Plugin plugin() {
  return {Class::declare(), detail::factory_of<Class>(static_cast<decltype(Plugin::factory)*>(nullptr))};
}

/// The one symbol that a library exports. The version comes first, so that any host can read it.
struct Library {
  int version;
  std::vector<Plugin> (*plugins)();
};

}  // namespace filterbench

#define FILTERBENCH_LIBRARY(...)                                                            \
  extern "C" [[gnu::visibility("default")]] const filterbench::Library filterbench_library{ \
      filterbench::sdk_version, [] { return std::vector<filterbench::Plugin>{__VA_ARGS__}; }};
