package agents

var kilo = Agent{
	Kind: "kilo", Home: Folder{Variable: "XDG_CONFIG_HOME", Default: ".config", Below: "kilo"},
	Hook: &Hook{Files: []File{{Name: "plugins/agtree.js", Text: opencodePlugin("kilo"), Earlier: []string{"dba6396d0eac6160"}}}, Replies: opencodeReplies},
}
