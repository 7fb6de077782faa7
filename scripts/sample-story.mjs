/**
 * The model's replies in the sample, in the order in which they are asked for, each as [text, tool, input]. A number
 * between two replies is a pause, in seconds.
 */
const metrics = (text, service, metric) => [text, 'query_metrics', { service, metric }];
const logs = (text, service, phrase, tool = 'search_logs') => [text, tool, { service, phrase }];
const traces = (text, endpoint) => [text, 'get_traces', { endpoint }];
const deploys = (text, service) => [text, 'list_deploys', { service }];
const status = (text) => ['Posting an update.', 'post_status', { text }];
const change = (text, what, reason) => [text, 'request_change', { change: what, reason }];

const logReader = [
  logs('Starting with the waits.', 'checkout', 'waited for a connection', 'grep_logs'),
  logs('Now what holds the connections.', 'checkout', 'transaction held open', 'grep_logs'),
  logs('Those requests all call tax.', 'tax', 'rate lookup', 'grep_logs'),
  logs('Checking its cache.', 'tax', 'rate cache miss', 'grep_logs'),
  logs('Ruling out inventory.', 'inventory', 'reservation made', 'grep_logs'),
  ['Checkout keeps a transaction open while it calls tax, and tax is slow whenever its rate cache misses.'],
];

export const story = [
  metrics('First, when it began.', 'checkout', 'latency_ms'),
  metrics('Latency is uneven. Are requests failing too?', 'checkout', 'error_rate'),
  traces('Few are. The traces should show where the time goes.', 'POST /orders'),
  metrics('Much of it passes before the first span, so I will check the pool.', 'checkout', 'pool_in_use'),
  logs('The pool is close to full.', 'checkout', 'waited for a connection'),
  deploys('Did checkout change?', 'checkout'),
  metrics('Nothing there touches the database. On to its dependencies.', 'payments', 'latency_ms'),
  metrics('Payments is as usual.', 'inventory', 'latency_ms'),
  metrics('So is inventory.', 'tax', 'latency_ms'),
  traces('Tax is not.', 'GET /rates'),
  [
    'This needs a longer read of the logs.',
    'ask_log_reader',
    { question: 'What holds the database connections of checkout?' },
  ],
  ...logReader,
  deploys('That points to the rate cache of tax.', 'tax'),
  logs('Checking how often it misses.', 'tax', 'rate cache miss'),
  change(
    'I have a small fix to propose.',
    'Double the rate cache of tax; undo by restoring the old size.',
    'Its misses keep checkout’s connections busy.',
  ),
  9 * 60,
  metrics('Approved and applied. Checking the effect.', 'tax', 'latency_ms'),
  metrics('Now the pool.', 'checkout', 'pool_in_use'),
  metrics('And what customers see.', 'checkout', 'latency_ms'),
  ['The rate cache of tax was too small, and its misses tied up checkout’s database pool. I doubled it.'],
  70,
  metrics('Checking the queue.', 'mailer', 'queue_depth'),
  logs('It drained. Looking for lost mail.', 'mailer', 'delivery deferred'),
  logs('Were those sent later?', 'mailer', 'sent on retry'),
  ['A few were deferred, and all of them went out on a retry.'],
  55,
  traces('One more look at the slowest orders.', 'POST /orders'),
  metrics('And at failures.', 'checkout', 'error_rate'),
  status('Checkout was slow this morning, and no orders were lost. A larger rate cache in tax has fixed it.'),
  ['All is well, and the team has been told.'],
  150,
  metrics('Measuring the damage.', 'checkout', 'error_rate'),
  logs('What do the failures say?', 'checkout', 'order failed'),
  traces('Following the failed orders.', 'POST /orders'),
  metrics('They end in payments.', 'payments', 'error_rate'),
  status('Some orders in eu-west are failing at the payment step. We are looking into it.'),
  logs('Now the logs of payments.', 'payments', 'authorisation timed out'),
  metrics('Is it slow for everyone?', 'payments', 'latency_ms'),
  traces('Where does an authorisation wait?', 'POST /authorisations'),
  metrics('Checking its pool.', 'payments', 'pool_in_use'),
  deploys('Did payments change?', 'payments'),
  logs('It was deployed shortly before. Looking for a link.', 'payments', 'handshake repeated'),
  logs('Have retries charged anyone twice?', 'payments', 'idempotency key reused'),
  change(
    'No. I propose a rollback.',
    'Roll payments back one release in eu-west; undo by deploying again.',
    'Timeouts began with its last deploy.',
  ),
  45,
  status('We are rolling payments back in eu-west. Nobody has been charged twice.'),
  metrics('Watching the rollback.', 'payments', 'error_rate'),
  metrics('And its latency.', 'payments', 'latency_ms'),
  metrics('Now checkout itself.', 'checkout', 'error_rate'),
  logs('Is stock still held for the failed orders?', 'inventory', 'reservation released'),
  metrics('It has been released. Checking the mail queue.', 'mailer', 'queue_depth'),
  traces('A last look at new orders.', 'POST /orders'),
  status('Orders in eu-west succeed again. The last release of payments was the cause, and is rolled back.'),
  ['Service is restored. The last release of payments made authorisations time out, and I rolled it back.'],
];
