#include "tools/CommandLine.h"

#include "host/files/Text.h"
#include "runtime/include/waiops.h"
#include "tools/LocalDriver.h"

#include <CLI/CLI.hpp>

namespace waiops::tools {

Flag &Flag::required() {
  option->required();
  return *this;
}

Flag &Flag::hidden() {
  option->group("");
  return *this;
}

Flag &Flag::oneEach() {
  option->allow_extra_args(false);
  return *this;
}

Flag &Flag::single() {
  option->expected(1);
  return oneEach();
}

Flag &Flag::commaSeparated() {
  option->delimiter(',');
  return *this;
}

Flag &Flag::oneOf(const std::vector<std::string> &words) {
  option->check(CLI::IsMember(words).description(""));
  return *this;
}

// CLI11 by itself would wrap a negative number around, and read 010 as eight.
Flag &Flag::wholeNumber(int64_t least, int64_t most) {
  auto check = [=](std::string &text) -> std::string {
    std::optional<int64_t> value = parseInteger(text);
    if (!value || *value < least || *value > most)
      return joinText(inQuotes(text), " is not a whole number from ", least, " to ", most);
    text = std::to_string(*value);
    return "";
  };
  option->transform(CLI::Validator(check, ""));
  return *this;
}

Flag &Flag::byteCount() {
  auto check = [](std::string &text) -> std::string {
    static const std::map<std::string, int> kShifts = {
        {"", 0}, {"k", 10}, {"kib", 10}, {"m", 20}, {"mib", 20}, {"g", 30}, {"gib", 30}};
    size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
    std::optional<int64_t> count = parseInteger(text.substr(0, digits));
    auto unit = kShifts.find(CLI::detail::to_lower(text.substr(digits)));
    if (!count || *count == 0 || unit == kShifts.end() || *count > INT64_MAX >> unit->second)
      return inQuotes(text) + " is not a positive size, such as 1000000, 64K, 256M or 2G";
    text = std::to_string(*count << unit->second);
    return "";
  };
  option->transform(CLI::Validator(check, ""));
  return *this;
}

Flag &Flag::excludes(std::initializer_list<Flag> others) {
  for (Flag other : others)
    option->excludes(other.option);
  return *this;
}

Flag &Flag::needs(Flag other) {
  option->needs(other.option);
  return *this;
}

template <class T>
Flag Flags::value(const char *name, T &target, const char *type, const char *help) {
  return Flag(app.add_option(name, target, help)->type_name(type));
}

using Text = const char *;
template Flag Flags::value(Text, std::string &, Text, Text);
template Flag Flags::value(Text, std::vector<std::string> &, Text, Text);
template Flag Flags::value(Text, std::optional<double> &, Text, Text);
template Flag Flags::value(Text, int32_t &, Text, Text);
template Flag Flags::value(Text, uint32_t &, Text, Text);
template Flag Flags::value(Text, int64_t &, Text, Text);
template Flag Flags::value(Text, uint64_t &, Text, Text);

Flag Flags::toggle(const char *name, bool &target, const char *help) {
  return Flag(app.add_flag(name, target, help));
}

void Flags::whenChosen(const std::function<void()> &action) {
  app.preparse_callback([action](size_t) { action(); });
}

void Flags::actions(std::initializer_list<Action> choices) {
  CLI::App &group = *app.add_option_group("Action");
  group.require_option(1);
  for (Action action : choices)
    group.add_flag_callback(
        action.name, [&to = options, action] { to.translation = action.translation; }, action.help);
}

/// In `-i A B`, both are inputs, unless that leaves no model: then each flag takes one value.
static void parse(CLI::App &app, int argc, char **argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::RequiredError &) {
    for (CLI::App *command : app.get_subcommands())
      for (CLI::Option *option : command->get_options())
        if (option->nonpositional())
          option->allow_extra_args(false);
    app.parse(argc, argv);
  }
}

int Program::run(int argc, char **argv) const {
  return guardedMain([&] {
    offerLocalDriver();
    CLI::App app(itself.help, itself.name);
    app.set_version_flag("--version", joinText(itself.name, " ", waiops_version()));
    app.get_formatter()->column_width(34);
    app.footer(kExitStatusHelp);
    Options options;
    auto declare = [&](const Command &command, CLI::App &to) {
      Flags flags(to, options, compiler);
      command.addFlags(flags);
    };
    if (commands.empty())
      declare(itself, app);
    else
      app.require_subcommand(0, 1);
    for (const Command &command : commands)
      declare(command, *app.add_subcommand(command.name, command.help));

    auto chosen = [&]() -> const Command & {
      for (const Command &command : commands)
        if (app.got_subcommand(command.name))
          return command;
      return itself;
    };
    auto usage = [&](std::string_view what) {
      std::string command = &chosen() == &itself ? "" : joinText(" ", chosen().name);
      return report(
          Failure{Code::Usage, joinText(what, "; see `", itself.name, command, " --help`")});
    };
    try {
      parse(app, argc, argv);
    } catch (const CLI::Success &request) {
      app.exit(request);
      return Exit::Success;
    } catch (const CLI::ParseError &error) {
      return usage(error.what());
    }
    if (!chosen().execute)
      return usage("no command was given");
    Result<Exit> exit = chosen().execute(options);
    return exit ? *exit : report(exit.failure());
  });
}

} // namespace waiops::tools
