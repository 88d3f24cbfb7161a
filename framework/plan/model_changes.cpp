#include "model_changes.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <set>

namespace filterbench::host {
namespace {

/// Of "x[i]", "x".
std::string stem_of(const std::string& key) { return key.substr(0, key.find('[')); }

/// A part of an object, or null.
Json part_of(const Json& value, const char* key) { return value.contains(key) ? value[key] : Json(); }

Json without_keys(const Json& object, auto is_unwanted) {
  Json rest = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!is_unwanted(key)) rest[key] = value;
  }
  return rest;
}

/// The inherited keys keep their order. A key for a whole vector, "x" or "x[i]", replaces all those of that
/// vector.
Json merged(const Json& inherited, const Json& own) {
  std::set<std::string> replaced;
  for (const auto& item : own.items()) {
    const std::string &key = item.key(), stem = stem_of(key);
    if (key == stem || std::isalpha(static_cast<unsigned char>(key[stem.size() + 1])) != 0)
      replaced.insert(stem);
  }
  Json whole = without_keys(inherited, [&](const std::string& key) {
    return replaced.contains(stem_of(key)) && !own.contains(key);
  });
  for (const auto& [key, value] : own.items())
    value.is_null() ? void(whole.erase(key)) : void(whole[key] = value);
  return whole;
}

/// Why a value cannot be inherited.
struct Unnamed {
  std::string reason;
};

/// Carries values with an entry per coordinate over to a model. In each method `own` is the model's change,
/// or null for none.
class Inheritance {
 public:
  /// `declared` is the model's list of names, or null. As in `ModelMatch`, names count only if the model
  /// shares some of the states, or all of the channels or controls.
  Inheritance(const Space& space, const Json& declared, bool may_differ) : size_(space.size()) {
    for (int row = 0; row < size_; ++row) {
      const std::string& name = space.names[row];
      if (row > 0 && name == fmt::format("{}[{}]", groups_.back().name, groups_.back().size)) {
        ++groups_.back().size;
      } else {
        groups_.push_back({name.ends_with("[0]") ? stem_of(name) : name, row});
        places_.emplace(groups_.back().name, groups_.size() - 1);
      }
    }
    std::vector<std::string> inherited;
    for (const Group& group : groups_) inherited.push_back(group.name);
    for (const Json& text : declared) {
      const std::string name = text.is_string() ? text.get<std::string>() : "";
      names_.push_back(places_.contains(name) ? name : stem_of(name));
    }
    const auto shared =
        std::ranges::count_if(names_, [&](const auto& name) { return places_.contains(name); });
    is_renamed_ = !names_.empty() && (may_differ ? shared == 0 : shared < std::ssize(groups_));
    if (names_.empty() || is_renamed_) names_ = inherited;
    is_rearranged_ = names_ != inherited;
    dropped_.insert(inherited.begin(), inherited.end());
    for (const std::string& name : names_) dropped_.erase(name);
  }

  [[nodiscard]] bool drops(const std::string& name) const { return dropped_.contains(stem_of(name)); }

  /// In any form of "next".
  [[nodiscard]] Json entries(const Json& inherited, const Json& own) const {
    if (own.is_null() ? !is_rearranged_ : !own.is_object() || is_renamed_)
      return own.is_null() ? inherited : own;
    if (own.is_null() && lists_several(inherited)) {
      Json all = inherited;
      for (Json& one : all) one = entries(one, {});
      return all;
    }
    // Keys that name none of the coordinates declare them, as those of "observe" may.
    const auto is_named = [&](const std::string& name) {
      return own.contains(name) || own.begin().key().starts_with(name + "[");
    };
    if (!own.is_null() && !inherited.is_object() && (own.empty() || std::ranges::none_of(names_, is_named)))
      return own;
    if (const auto named = by_name(inherited)) return merged(*named, own);
    if (own.is_null())
      throw Unnamed{"its list has neither an entry for each name nor one for each coordinate"};
    return own;
  }

  [[nodiscard]] Json mixture(Json inherited, const Json& own) const {
    if (own.is_null() && !is_rearranged_) return inherited;
    if (inherited.contains("weights") &&
        (own.is_null() || own.contains("weights") || own.contains("means") || own.contains("covariances"))) {
      if (!own.contains("means")) {
        for (Json& mean : inherited["means"]) mean = entries(mean, {});
      }
      if (!own.contains("covariances")) {
        for (Json& one : inherited["covariances"]) one = covariance(one, {});
      }
      return merged(inherited, own);
    }
    const bool had_mean = inherited.contains("mean");
    if (own.is_null()
            ? !had_mean
            : inherited.contains("weights") || !(own.contains("mean") || own.contains("covariance")))
      return had_mean || inherited.contains("weights") ? own : covariance(inherited, own);
    Json whole = own;
    const Json mean = part_of(own, "mean");
    whole["mean"] = had_mean || mean.is_object() ? entries(had_mean ? inherited["mean"] : Json(0), mean)
                    : mean.is_null()             ? Json(0)
                                                 : mean;
    whole["covariance"] =
        covariance(had_mean ? inherited["covariance"] : inherited, part_of(own, "covariance"));
    return whole;
  }

 private:
  /// The coordinates that one name stands for.
  struct Group {
    std::string name;
    int first, size = 1;
  };

  /// As "actions" does. No single coordinate has a list for its entry.
  [[nodiscard]] bool lists_several(const Json& value) const {
    return value.is_array() && std::ssize(groups_) == size_ && value[0].is_structured() &&
           value[0].size() > 1;
  }

  /// An object without the names that the model drops. One value for several names is for the model's new
  /// ones too.
  [[nodiscard]] std::optional<Json> by_name(const Json& value) const {
    Json named = Json::object();
    if (value.is_object()) {
      named = value;
    } else if (groups_.size() == 1) {
      named[groups_[0].name] = value.is_array() && value.size() == 1 ? value[0] : value;
    } else if (value.is_primitive() || value.size() == 1) {
      for (const std::string& name : names_) named[name] = value.is_array() ? value[0] : value;
    } else if (value.size() == groups_.size()) {
      for (std::size_t i = 0; i < groups_.size(); ++i) named[groups_[i].name] = value[i];
    } else if (std::ssize(value) == size_) {
      for (const auto& [name, first, size] : groups_)
        named[name] = size == 1 ? value[first] : Json(value.begin() + first, value.begin() + first + size);
    } else {
      return std::nullopt;
    }
    return without_keys(named, [&](const std::string& key) { return drops(key); });
  }

  /// Null if the covariance has more than its variances.
  static Json diagonal_of(const Json& covariance) {
    if (!covariance.is_array()) return covariance.is_object() ? covariance["diagonal"] : covariance;
    Json variances;
    for (std::size_t i = 0; i < covariance.size(); ++i) {
      for (std::size_t j = 0; j < covariance.size(); ++j) {
        if (i != j && covariance[i][j] != 0) return {};
      }
      variances.push_back(covariance[i][i]);
    }
    return variances;
  }

  [[nodiscard]] Json covariance(const Json& inherited, const Json& own) const {
    if (own.is_null() && !is_rearranged_) return inherited;
    const Json variances = diagonal_of(inherited), own_variances = part_of(own, "diagonal");
    if (!own.is_null() && (variances.is_null() || !own_variances.is_object() || own.size() > 1)) return own;
    if (!variances.is_null()) return {{"diagonal", entries(variances, own_variances)}};

    std::vector<int> rows;
    for (const std::string& name : names_) {
      if (!places_.contains(name)) throw Unnamed{fmt::format("its matrix has no row for '{}'", name)};
      const Group& group = groups_[places_.at(name)];
      for (int i = 0; i < group.size; ++i) rows.push_back(group.first + i);
    }
    Json matrix;
    for (const int i : rows) {
      Json& row = matrix.emplace_back(Json::array());
      for (const int j : rows) row.push_back(inherited[i][j]);
    }
    return matrix;
  }

  int size_;
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> places_;  ///< among the groups
  std::vector<std::string> names_;             ///< of the model's groups
  std::set<std::string> dropped_;
  bool is_renamed_, is_rearranged_;
};

Json changed_by_name(const Parameter& parameter, const Inheritance& inheritance, const Space& channels,
                     Json inherited, const Json& own) {
  if (parameter.type == Type::formulas) return inheritance.entries(inherited, own);
  if (parameter.type == Type::formula_mixture) return inheritance.mixture(inherited, own);
  if (inherited.is_object()) return inheritance.entries(inherited, own);
  // A list of names, which may be those of channels too.
  std::erase_if(inherited.get_ref<Json::array_t&>(),
                [&](const Json& name) { return inheritance.drops(name) && channels.find(name).empty(); });
  return own.is_null() ? inherited : own;
}

/// A name that the model adds, and that nothing in it uses, is a misspelling of one that it meant to change.
void check_added_names(const Json& whole, const std::string& parameter, const Json& inherited,
                       const Place& place, Faults& faults) {
  std::vector<std::string> known, words;
  for (const auto& [name, value] : inherited.items()) known.push_back(name);
  boost::split(words, whole.dump(),
               [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c < 0x80; });
  for (const auto& [name, value] : whole[parameter].items()) {
    if (!inherited.contains(name) && std::ranges::count(words, name) == 1)
      faults.add(place / parameter / name,
                 "is used by no formula, so it would change nothing; " + suggest(name, known));
  }
}

}  // namespace

Json with_changes(const PluginSpec& base, const Description& described, const Json& changes,
                  const Place& place, Faults& faults) {
  const Json inherited = base.resolved();
  Json whole = inherited;
  whole.update(changes);
  const std::map<std::string, Inheritance> inheritances{
      {"states", {described.states, part_of(changes, "states"), true}},
      {"channels", {described.channels, part_of(changes, "channels"), false}},
      {"controls", {described.controls, part_of(changes, "controls"), false}}};
  for (const Parameter& parameter : base.entry->plugin.declaration.parameters) {
    const std::string& name = parameter.name;
    const Json own = part_of(changes, name.c_str());
    if (!inherited.contains(name) || (changes.contains(name) && own.is_null())) continue;
    if (parameter.per.empty()) {
      if (parameter.type != Type::mixture && own.is_object() && inherited[name].is_object())
        whole[name] = merged(inherited[name], own);
      continue;
    }
    try {
      whole[name] = changed_by_name(parameter, inheritances.at(parameter.per), described.channels,
                                    inherited[name], own);
    } catch (const Unnamed& unnamed) {
      faults.add(place / name,
                 fmt::format("cannot be inherited from {} for other {}, since {}; give it whole in the model",
                             base.label, parameter.per, unnamed.reason));
    }
  }
  for (const Parameter& parameter : base.entry->plugin.declaration.parameters) {
    const Json before = part_of(inherited, parameter.name.c_str());
    if (parameter.type == Type::named_formulas && before.is_object() && whole[parameter.name].is_object())
      check_added_names(whole, parameter.name, before, place, faults);
  }
  return whole;
}

}  // namespace filterbench::host
