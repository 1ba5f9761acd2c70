// The address says everything that the page shows, so a reload, Back and a colleague all see the same.
//   #player=316264&model=context&goals=30   #age=19&position=Attack   #club=11   #movers=GB1
// `route` names the inputs that "Apply it" set.

export function read() {
  const hash = location.hash.slice(1);
  const pairs = new URLSearchParams(/^\d+$/.test(hash) ? { player: hash } : hash);
  const { player, club, movers, model, route, ...given } = Object.fromEntries(pairs);
  return { player, club, movers, model, route: route?.split(",") ?? [], given };
}

export function addressOf({ route = [], given = {}, ...place }) {
  const pairs = Object.entries({ ...place, ...given, route: route.join() || undefined });
  return `#${new URLSearchParams(pairs.filter(([, value]) => value !== undefined))}`;
}
