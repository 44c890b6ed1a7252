package credentials

type Ladder = Logins
