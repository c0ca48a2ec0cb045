// Checks the signatures that the layer types by hand against Vulkan's headers, wherever those declare the command.
// It is C++ because C cannot take a function's type apart.
#include <type_traits>

#include "core/commands.h"

// A name that the headers lack resolves to one of these, since a declaration wins over a using-directive.
namespace undeclared {
#define X(name, ...) using PFN_vk##name = void;
PLAIN_ACTIONS(X)
NEWER_HOOKS(X)
#undef X
} // namespace undeclared
using namespace undeclared;

// Two types are passed in the same way if they have one size, and neither is a floating-point number.
template <class Type>
using passed = std::integral_constant<size_t, std::is_floating_point<Type>::value ? 0 : sizeof(Type)>;

template <class Function> struct passing { using type = void; };

template <class Result, class... Parameters> struct passing<Result (*)(Parameters...)> {
    using type = Result(passed<Parameters>...);
};

template <class Theirs, class Ours>
constexpr bool agrees =
    std::is_void<Theirs>::value || std::is_same<typename passing<Theirs>::type, typename passing<Ours>::type>::value;

using P = const void *;
using W = uint32_t;
using L = uint64_t;

#define X(name, suffix, kind, ...) static_assert(agrees<::PFN_vk##name, void (*)(VkCommandBuffer, __VA_ARGS__)>, #name);
PLAIN_ACTIONS(X)
#undef X

#define X(name, ...) static_assert(agrees<::PFN_vk##name, decltype(&hook_##name)>, #name);
NEWER_HOOKS(X)
#undef X

static_assert(!agrees<::PFN_vkCmdResetEvent, void (*)(VkCommandBuffer, L, L)>, "a wrong width must be caught");
static_assert(!agrees<::PFN_vkCmdResetEvent, void (*)(VkCommandBuffer, L)>, "a missing argument must be caught");
