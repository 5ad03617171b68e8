// Sphinx's search knows only whether a page has a word. This ranks pages by how much they say of
// the query, and shows the sentence that says most.
document.addEventListener("DOMContentLoaded", () => {
  const plain = (text) => text.toLowerCase().replaceAll("-", " ").trim();
  const query = plain(new URLSearchParams(location.search).get("q") ?? "");
  const stems = query.split(/\s+/).map((word) => word.replace(/(?<=...)s$/, ""));
  const phrase = query.replace(/(?<=...)s$/, "");
  const worth = (text) => {
    const lower = plain(text);
    return (stems.filter((x) => lower.includes(x)).length / stems.length) ** 3 + 3 * lower.includes(phrase);
  };
  Scorer.objPartialMatch = 0;
  Scorer.score = (result) => {
    const [page, title, anchor, , score] = result;
    if (anchor) return score;
    const worths = SENTENCES[page].map(worth);
    const best = SENTENCES[page][worths.indexOf(Math.max(...worths))] ?? "";
    result[3] = best.length > 240 ? best.slice(0, 240) + "…" : best;
    const density = worths.reduce((a, b) => a + b, 0) / Math.sqrt(worths.length + 10);
    return score + 2 * worth(title) + 4 * Math.log1p(density);
  };
});
