"use strict";
// The model's own function, score, comes last. Texts go into the page as text, never as markup.
const settings = JSON.parse(document.getElementById("settings").textContent);
const KNOWN = {{ KNOWN }}, GAP = {{ GAP }}, UNREADABLE = {{ UNREADABLE }};

// What the formulas call.

const EXP = Math.exp, LN = Math.log, SQRT = Math.sqrt, ABS = Math.abs, SIGN = Math.sign;
const NOT = (holds) => !holds, TRIM = (text) => text.trim();
const countReached = (knots, value) => knots.filter((knot) => knot <= value).length;
const weighted = (options, factors) =>
  options.map((weights) => weights.reduce((sum, weight, k) => sum + weight * factors[k], 0));

// Reading a field, as Orange3-Credal reads a cell. What has two readings is never guessed.

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^([+-]?(?:[1-9]\d{0,2}([,.'’ \xa0\u202f])\d{3}(?:\2\d{3})*|\d*))(?:([,.])(\d+))?(e[+-]?\d+)?$/i;
const THOUSANDS_OR_DECIMALS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/, TIME = /^(\d\d?):([0-5]\d)(?::([0-5]\d))?$/;
const SIGNS = new Map(Object.entries(settings.signs)), TRUTHS = new Map(Object.entries(settings.truths));

const isBlank = (text) => settings.gapTexts.includes(text.trim());
const readPresence = (text) => (isBlank(text) ? GAP : KNOWN);

function cellOf(text, number, sign) {
  if (Number.isNaN(number)) return {state: isBlank(text) ? GAP : UNREADABLE, number: 0, sign: 0};
  return {state: KNOWN, number, sign};
}

function signAndDigits(text) {
  const whole = text.trim(), sign = [whole.slice(0, 2), whole.slice(0, 1)].find((x) => SIGNS.has(x)) || "";
  return [sign, whole.slice(sign.length).trim().replace(/−/g, "-")];
}

function spelledNumber(digits) {
  if (PLAIN.test(digits)) return Number(digits);
  const parts = GROUPED.exec(digits);
  if (!parts || THOUSANDS_OR_DECIMALS.test(digits)) return NaN;
  const [, whole, group, point, decimals, exponent] = parts;
  const plain = (group ? whole.split(group).join("") : whole) + (point ? "." + decimals : "") + (exponent || "");
  return PLAIN.test(plain) && !(point && point === group) ? Number(plain) : NaN;
}

function readNumber(text, takesSigns) {
  const [sign, digits] = signAndDigits(text), word = text.trim().toLowerCase();
  if (TRUTHS.has(word)) return cellOf(text, TRUTHS.get(word), 0);
  return cellOf(text, sign && !takesSigns ? NaN : spelledNumber(digits), SIGNS.get(sign) || 0);
}

function readTime(text, hasDate, offset) {
  const parts = (hasDate ? DATE : TIME).exec(text.trim());
  if (!parts) return cellOf(text, NaN, 0);
  if (!hasDate) {
    const seconds = 3600 * parts[1] + 60 * parts[2] + Number(parts[3] || 0);
    return cellOf(text, parts[1] < 24 ? seconds - offset : NaN, 0);
  }
  const moment = new Date(`${parts[1]}T${parts[2] || "00:00"}${parts[3] || ":00"}Z`);
  const exists = !Number.isNaN(moment.getTime()) && moment.toISOString().startsWith(parts[1]);
  return cellOf(text, exists ? moment.getTime() / 1000 - offset : NaN, 0);
}

// The page.

const byId = (id) => document.getElementById(id);
const fields = settings.fields.map((field, k) => ({...field, input: byId(`field-${k}`), note: byId(`note-${k}`)}));
const ranged = (low, high) => (low === high ? `${low}` : `${low} to ${high}`);

function percent(share) {
  return share < 0.0005 ? "<0.1%" : share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

const chanceOf = (of) => ranged(...of.span.map(percent));

function addList(parent, title, kind, texts) {
  if (!texts.length) return;
  const heading = document.createElement("h2"), list = document.createElement(kind);
  heading.textContent = title;
  for (const text of texts) list.appendChild(document.createElement("li")).textContent = text;
  byId(parent).append(heading, list);
}

function howItWasRead(field) {
  if (isBlank(field.input.value)) return field.if_blank;
  if (!field.is_number) return "";
  const [sign, digits] = signAndDigits(field.input.value), number = spelledNumber(digits);
  if (THOUSANDS_OR_DECIMALS.test(digits)) {
    return `Type ${digits.replace(",", "")} or ${Number(digits.replace(",", "."))}.`;
  }
  const mayMislead = /\d\D\d{3}(?!\d)/.test(digits) && !Number.isNaN(number);
  return mayMislead ? `Read as ${sign}${number}.` : "";
}

function showFields(problems, points) {
  fields.forEach((field, k) => {
    const mine = problems.filter((problem) => problem.field === k).map((problem) => `This ${problem.text}`);
    const worth = points.filter((line) => line.field === k).map((line) => ranged(...line.ends));
    const notes = mine.length ? mine : worth.map((text) => `${text} ${text === "1" ? "point" : "points"}.`);
    const reading = mine.length && isBlank(field.input.value) ? "" : howItWasRead(field);
    field.note.textContent = [...notes, reading].join(" ").trim();
    field.note.className = mine.length ? "problem" : "";
    field.input.setAttribute("aria-invalid", mine.length > 0);
  });
}

function valuePhrase(field, isForRisk) {
  if (isBlank(field.input.value)) return `${field.label} is blank`;
  const value = field.choices ? field.choices[field.input.value - 1] : field.input.value.trim();
  const phrase = `${field.label}: ${value} ${field.unit}`.trim();
  return isForRisk && field.reason ? `${field.reason} (${phrase})` : phrase;
}

// Curves have no whole points. Their reasons are the values that weigh most, against an average row.
function showWeights(result) {
  const placeOf = (of) => settings.scoredClasses.indexOf(of.name);
  const ranked = result.classes.filter((of) => placeOf(of) >= 0);
  ranked.sort((a, b) => b.isKept - a.isKept || b.probability - a.probability);
  if (ranked.length < 2) return;
  for (const [side, rival] of [[ranked[0], ranked[1]], [ranked[1], ranked[0]]]) {
    const weighed = fields.map((field) => ({field, weight: 0}));
    for (const {field, byClass} of result.weights) {
      weighed[field].weight += byClass[placeOf(side)] - byClass[placeOf(rival)];
    }
    const main = weighed.filter((x) => x.weight >= settings.leastWeight).sort((a, b) => b.weight - a.weight);
    const phrases = main.slice(0, settings.mostNamed).map((x) => valuePhrase(x.field, side.name === settings.riskOf));
    addList("reasons", `Main reasons for '${side.name}'`, "ol", phrases);
  }
}

function showResult(result) {
  const isDecided = result.classes.filter((of) => of.isKept).length === 1;
  const problems = result.problems.filter((problem) => problem.holds);
  const risk = result.classes.find((of) => of.name === settings.riskOf);
  byId("result").className = isDecided && !problems.length ? "decided" : "open";
  byId("answer").textContent = `${isDecided ? "Answer" : "Undecided"}: ${result.answer}`;
  byId("advice").textContent = isDecided || problems.length ? "" : "A person should decide this case.";
  byId("risk").textContent = `Risk of '${risk.name}': ${chanceOf(risk)}`;
  byId("total").textContent = result.total ? `Total: ${ranged(...result.total)}` : "";
  const marked = [...new Set(problems.filter((x) => x.field >= 0).map((x) => fields[x.field].label))];
  byId("warning").textContent = marked.length ? `Check ${marked.join(", ")}.` : problems.map((x) => x.text).join(" ");
  showFields(problems, result.points || []);
  const sentences = problems.map((x) => (x.field < 0 ? x.text : `${fields[x.field].label} ${x.text}`));
  addList("problems", "Problems", "ul", sentences);
  if (result.total) {
    addList("reasons", `Main reasons for '${risk.name}'`, "ol", result.reasons.filter(Boolean));
  } else {
    showWeights(result);
  }
  if (result.classes.length > 2) {
    addList("probabilities", "Probabilities", "ul", result.classes.map((of) => `${of.name}: ${chanceOf(of)}`));
  }
}

function update() {
  for (const id of ["answer", "risk", "total", "warning", "problems", "reasons", "probabilities"]) {
    byId(id).textContent = "";
  }
  byId("result").className = "";
  byId("advice").textContent = "Fill in what you know, and leave the rest blank.";
  for (const field of fields) {
    field.note.textContent = "";
    field.input.removeAttribute("aria-invalid");
  }
  const typed = fields.map((field) => field.input.value);
  if (!typed.every(isBlank)) showResult(score(typed, settings.tables));
}

function clear() {
  for (const field of fields) field.input.value = "";
  update();
}

document.addEventListener("input", update);
document.addEventListener("change", update);
byId("clear").addEventListener("click", () => {
  clear();
  window.scrollTo(0, 0);
});
byId("keyboard").addEventListener("click", () => {
  for (const field of fields) field.input.inputMode = "text";
  byId("keyboard").hidden = true;
});
// A browser may bring the page back with the last case still in it.
window.addEventListener("pageshow", clear);
clear();
